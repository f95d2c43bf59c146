; Buddy's installer for one user. build.py defines VERSION, SOURCE, OUT, KILOBYTES and COMPRESSOR.

Target amd64-unicode
SetCompressor /SOLID ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

; Only this folder is ever replaced or removed, so nothing else is lost if /D names a folder that is in use.
!define PROGRAM "$INSTDIR\buddy-python"
!define LAUNCHER "${PROGRAM}\pythonw.exe"
!define ICON "${PROGRAM}\buddy.ico"
!define MENU "$SMPROGRAMS\Buddy"
!define UNINSTALLER "$INSTDIR\uninstall-buddy.exe"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Buddy"
!define FOLDER_MENU "Software\Classes\Directory\shell\Buddy"
!define BACKGROUND_MENU "Software\Classes\Directory\Background\shell\Buddy"
!define RUNNING 10

Name "Buddy"
OutFile "${OUT}"
BrandingText "Buddy ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Buddy"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${SOURCE}/buddy.ico"
!define MUI_UNICON "${SOURCE}/buddy.ico"
!define MUI_WELCOMEPAGE_TEXT "$(Welcome)"
!define MUI_FINISHPAGE_TEXT "$(Finished)"
!define MUI_FINISHPAGE_RUN "${LAUNCHER}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-P -m buddy.launcher"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(Kept)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

!macro Words name english chinese
  LangString ${name} ${LANG_ENGLISH} "${english}"
  LangString ${name} ${LANG_SIMPCHINESE} "${chinese}"
!macroend
!insertmacro Words Welcome \
  "This installs Buddy for you alone. It needs no administrator and no network.$\n$\nIf you have Buddy already, your settings and sessions are kept." \
  "即将为你安装 Buddy，不需要管理员权限，也不需要联网。$\n$\n如果已经装过 Buddy，原有的设置和会话都会保留。"
!insertmacro Words Finished \
  "Start Buddy from the Start menu, or right-click a folder and choose Open with Buddy. It opens in your browser." \
  "从开始菜单启动 Buddy，或者右键单击文件夹，选择“用 Buddy 打开”。Buddy 会在浏览器中打开。"
!insertmacro Words Kept \
  "Buddy will be removed. Your documents, settings and sessions are kept." \
  "即将卸载 Buddy。你的文档、设置和会话都会保留。"
!insertmacro Words Running \
  "Buddy is running, and has to be stopped. Your sessions are saved." \
  "Buddy 正在运行，需要先停止。你的会话已保存。"
!insertmacro Words InUse \
  "A program is using Buddy's files in $INSTDIR. Close it, and try again." \
  "有程序正在使用 $INSTDIR 中 Buddy 的文件。请关闭它后重试。"
!insertmacro Words Broken \
  "Buddy's Python does not run on this computer. It needs 64-bit Windows 10 or later, and antivirus software may have blocked it." \
  "Buddy 自带的 Python 无法在这台电脑上运行。它需要 64 位 Windows 10 或更高版本，也可能是被杀毒软件拦截了。"
!insertmacro Words Unchanged "Nothing was changed." "没有做任何更改。"
!insertmacro Words OpenWith "Open with Buddy" "用 Buddy 打开"
!insertmacro Words Quit "Quit Buddy" "退出 Buddy"

; Runs a step of steps.py with the Python in a folder, and leaves its exit status in $0.
!macro Step folder name
  nsExec::ExecToLog '"${folder}\python.exe" "${folder}\steps.py" ${name} "${PROGRAM}"'
  Pop $0
!macroend

!macro AddFolderMenu key
  WriteRegStr HKCU "${key}" "" "$(OpenWith)"
  WriteRegStr HKCU "${key}" Icon "${ICON}"
  ; Explorer starts it in that folder, and -P keeps a file there from being imported.
  ; Without the dot, the backslash that ends a drive's name would escape the quote.
  WriteRegStr HKCU "${key}\command" "" '"${LAUNCHER}" -P -m buddy.launcher "%V\."'
!macroend

!macro AnnouncePath
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

; Renames a folder, or jumps to a label. Antivirus software holds new files for a while.
!macro Move from to cancelled
  StrCpy $1 0
  ${Do}
    ClearErrors
    Rename "${from}" "${to}"
    ${IfNot} ${Errors}
      ${Break}
    ${EndIf}
    IntOp $1 $1 + 1
    Sleep 500
    ${If} $1 > 30
      MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUse)" /SD IDCANCEL IDCANCEL ${cancelled}
    ${EndIf}
  ${Loop}
!macroend

; The new program is unpacked beside the old one, which stays whole until the new one is known to run.
Section
  RMDir /r "${PROGRAM}.new"
  SetOutPath "${PROGRAM}.new"
  SetDetailsPrint textonly
  File /r "${SOURCE}/*"
  SetDetailsPrint both
  SetOutPath "$PROFILE"  ; the folder that the shortcuts start in

  !insertmacro Step "${PROGRAM}.new" running
  ${If} $0 == ${RUNNING}
    MessageBox MB_OKCANCEL|MB_ICONINFORMATION "$(Running)" /SD IDOK IDCANCEL cancelled
    !insertmacro Step "${PROGRAM}.new" stop
  ${ElseIf} $0 != 0
    MessageBox MB_OK|MB_ICONSTOP "$(Broken)" /SD IDOK
    Goto cancelled
  ${EndIf}
  SetDetailsPrint textonly
  RMDir /r "${PROGRAM}.old"
  ${If} ${FileExists} "${PROGRAM}\*"
    !insertmacro Move "${PROGRAM}" "${PROGRAM}.old" cancelled
  ${EndIf}
  !insertmacro Move "${PROGRAM}.new" "${PROGRAM}" restore
  RMDir /r "${PROGRAM}.old"
  SetDetailsPrint both

  Delete "${MENU}\*Buddy.lnk"
  CreateDirectory "${MENU}"
  CreateShortcut "${MENU}\Buddy.lnk" "${LAUNCHER}" "-P -m buddy.launcher" "${ICON}"
  CreateShortcut "${MENU}\$(Quit).lnk" "${LAUNCHER}" "-P -m buddy.launcher --quit" "${ICON}"
  !insertmacro AddFolderMenu "${FOLDER_MENU}"
  !insertmacro AddFolderMenu "${BACKGROUND_MENU}"
  WriteUninstaller "${UNINSTALLER}"
  WriteRegStr HKCU "${LISTING}" DisplayName "Buddy"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${ICON}"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"${UNINSTALLER}"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
  !insertmacro Step "${PROGRAM}" register
  !insertmacro AnnouncePath
  Return

restore:
  Rename "${PROGRAM}.old" "${PROGRAM}"
cancelled:
  RMDir /r "${PROGRAM}.new"
  RMDir "$INSTDIR"
  Abort "$(Unchanged)"
SectionEnd

Section Uninstall
  SetOutPath "$PROFILE"
  !insertmacro Step "${PROGRAM}" running
  ${If} $0 == ${RUNNING}
    MessageBox MB_OKCANCEL|MB_ICONINFORMATION "$(Running)" /SD IDOK IDOK +2
    Abort "$(Unchanged)"
  ${EndIf}
  !insertmacro Step "${PROGRAM}" unregister  ; first, or the system might start the worker again
  !insertmacro Step "${PROGRAM}" stop
  !insertmacro AnnouncePath

  SetDetailsPrint textonly
  RMDir /r "${PROGRAM}.new"
  RMDir /r "${PROGRAM}.old"
  ${Do}
    RMDir /r "${PROGRAM}"
    ${IfNot} ${FileExists} "${PROGRAM}\*"
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUse)" /SD IDCANCEL IDRETRY +2
    Abort
  ${Loop}
  SetDetailsPrint both
  Delete "${MENU}\*Buddy.lnk"
  RMDir "${MENU}"
  DeleteRegKey HKCU "${FOLDER_MENU}"
  DeleteRegKey HKCU "${BACKGROUND_MENU}"
  DeleteRegKey HKCU "${LISTING}"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
SectionEnd
