; Buddy's installer for one user. build.py defines VERSION, SOURCE, OUT, KILOBYTES and COMPRESSOR.

Target amd64-unicode
SetCompressor /SOLID ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off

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
!define ALREADY_EXISTS 183

Name "Buddy"
OutFile "${OUT}"
BrandingText "Buddy ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Buddy"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${SOURCE}/buddy.ico"
!define MUI_UNICON "${SOURCE}/buddy.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${SOURCE}/../banner.bmp"
!define MUI_UNWELCOMEFINISHPAGE_BITMAP "${SOURCE}/../banner.bmp"
!define MUI_WELCOMEPAGE_TEXT "$(Welcome)"
!define MUI_FINISHPAGE_TITLE "$(Installed)"
!define MUI_FINISHPAGE_TEXT "$(Finished)"
!define MUI_FINISHPAGE_TEXT_LARGE
!define MUI_FINISHPAGE_RUN "${LAUNCHER}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-P -m buddy.launcher"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(Kept)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "$(Removed)"
!define MUI_FINISHPAGE_TEXT "$(StillThere)"
!insertmacro MUI_UNPAGE_FINISH
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

!macro Words name english chinese
  LangString ${name} ${LANG_ENGLISH} "${english}"
  LangString ${name} ${LANG_SIMPCHINESE} "${chinese}"
!macroend
!insertmacro Words Welcome \
  "This installs Buddy for you alone. It needs no administrator and no network.$\n$\nIf you have Buddy already, your settings and sessions are kept." \
  "即将为你安装 Buddy，不需要管理员权限，也不需要联网。$\n$\n如果已经装过 Buddy，原有的设置和会话都会保留。"
!insertmacro Words Installed "Buddy is installed" "Buddy 已安装完成"
!insertmacro Words Finished \
  "Start Buddy from the Start menu, or right-click a folder and choose Open with Buddy (on Windows 11, under Show more options).$\n$\nIt opens in your browser. The first start can take a minute." \
  "从开始菜单启动 Buddy，或者右键单击文件夹，选择“用 Buddy 打开”（在 Windows 11 上位于“显示更多选项”中）。$\n$\nBuddy 会在浏览器中打开。第一次启动可能需要一分钟。"
!insertmacro Words Kept \
  "Buddy will be removed. Your documents, settings and sessions are kept." \
  "即将卸载 Buddy。你的文档、设置和会话都会保留。"
!insertmacro Words Running \
  "Buddy is running. Click OK to stop it and go on.$\n$\nThis interrupts any work in progress. Your sessions are saved." \
  "Buddy 正在运行。点击“确定”将停止它并继续。$\n$\n正在进行的工作会中断，你的会话已保存。"
!insertmacro Words InUse \
  "A program is using Buddy's files in $INSTDIR. Close it, and try again." \
  "有程序正在使用 $INSTDIR 中 Buddy 的文件。请关闭它后重试。"
!insertmacro Words Broken \
  "Buddy's Python does not run on this computer. It needs 64-bit Windows 10 or later, and antivirus software may have blocked it." \
  "Buddy 自带的 Python 无法在这台电脑上运行。它需要 64 位 Windows 10 或更高版本，也可能是被杀毒软件拦截了。"
!insertmacro Words Twice "Buddy's installer or uninstaller is already open." "Buddy 的安装或卸载程序已经打开了。"
!insertmacro Words Copying "Copying files. This can take a few minutes." "正在复制文件，可能需要几分钟。"
!insertmacro Words Stopping "Stopping Buddy..." "正在停止 Buddy…"
!insertmacro Words Finishing "Finishing..." "即将完成…"
!insertmacro Words Removing "Removing the program..." "正在删除程序…"
!insertmacro Words Removed "Buddy is removed" "Buddy 已卸载"
!insertmacro Words StillThere \
  "Your documents are where you left them.$\n$\nYour settings and sessions are kept, and will be there if you install Buddy again." \
  "你的文档仍在原处。$\n$\n设置和会话也已保留，再次安装 Buddy 后可以继续使用。"
!insertmacro Words Unchanged "Nothing was changed. Click Cancel to close this window." "没有做任何更改。点击“取消”关闭此窗口。"
!insertmacro Words Partly "Buddy is only partly removed. Click Cancel, and uninstall it again later." "Buddy 只卸载了一部分。请点击“取消”，稍后再卸载一次。"
!insertmacro Words Checking "Checking whether Buddy is running..." "正在检查 Buddy 是否在运行…"
!insertmacro Words OpenWith "Open with Buddy" "用 Buddy 打开"
!insertmacro Words Quit "Quit Buddy" "退出 Buddy"

; Shows a line above the progress bar, in place of the name of each file.
!macro Status words
  SetDetailsPrint both
  DetailPrint "${words}"
  SetDetailsPrint none
!macroend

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

; Two at once would delete each other's files.
!macro RefuseASecond
  System::Call 'kernel32::CreateMutex(p 0, i 0, t "BuddyInstaller") p .r0 ?e'
  Pop $0
  ${If} $0 == ${ALREADY_EXISTS}
    MessageBox MB_OK|MB_ICONINFORMATION "$(Twice)" /SD IDOK
    Abort
  ${EndIf}
!macroend

Function .onInit
  !insertmacro RefuseASecond
FunctionEnd

Function un.onInit
  !insertmacro RefuseASecond
FunctionEnd

; This also follows a file that could not be written, as on a full disk.
Function .onInstFailed
  SetOutPath "$PROFILE"
  RMDir /r "${PROGRAM}.new"
  RMDir "$INSTDIR"
FunctionEnd

; The new program is unpacked beside the old one, which stays whole until the new one is known to run.
Section
  !insertmacro Status "$(Copying)"
  RMDir /r "${PROGRAM}.new"
  SetOutPath "${PROGRAM}.new"
  File /r "${SOURCE}/*"
  SetOutPath "$PROFILE"  ; the folder that the shortcuts start in

  !insertmacro Status "$(Checking)"
  !insertmacro Step "${PROGRAM}.new" running
  ${If} $0 == ${RUNNING}
    MessageBox MB_OKCANCEL|MB_ICONINFORMATION "$(Running)" /SD IDOK IDCANCEL cancelled
    !insertmacro Status "$(Stopping)"
    !insertmacro Step "${PROGRAM}.new" stop
  ${ElseIf} $0 != 0
    MessageBox MB_OK|MB_ICONSTOP "$(Broken)" /SD IDOK
    Goto cancelled
  ${EndIf}
  !insertmacro Status "$(Finishing)"
  RMDir /r "${PROGRAM}.old"
  ${If} ${FileExists} "${PROGRAM}\*"
    !insertmacro Move "${PROGRAM}" "${PROGRAM}.old" cancelled
  ${EndIf}
  !insertmacro Move "${PROGRAM}.new" "${PROGRAM}" restore
  RMDir /r "${PROGRAM}.old"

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
  Call .onInstFailed  ; now, or the window would freeze as it closes
  !insertmacro Status "$(Unchanged)"
  Abort
SectionEnd

Section Uninstall
  !insertmacro Status "$(Checking)"
  SetOutPath "$PROFILE"
  !insertmacro Step "${PROGRAM}" running
  ${If} $0 == ${RUNNING}
    MessageBox MB_OKCANCEL|MB_ICONINFORMATION "$(Running)" /SD IDOK IDOK agreed
    !insertmacro Status "$(Unchanged)"
    Abort
  ${EndIf}
agreed:
  !insertmacro Status "$(Removing)"
  !insertmacro Step "${PROGRAM}" unregister  ; first, or the system might start the worker again
  !insertmacro Step "${PROGRAM}" stop
  !insertmacro AnnouncePath

  RMDir /r "${PROGRAM}.new"
  RMDir /r "${PROGRAM}.old"
  ${Do}
    RMDir /r "${PROGRAM}"
    ${IfNot} ${FileExists} "${PROGRAM}\*"
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUse)" /SD IDCANCEL IDRETRY retry
    !insertmacro Status "$(Partly)"
    Abort
retry:
  ${Loop}
  Delete "${MENU}\*Buddy.lnk"
  RMDir "${MENU}"
  DeleteRegKey HKCU "${FOLDER_MENU}"
  DeleteRegKey HKCU "${BACKGROUND_MENU}"
  DeleteRegKey HKCU "${LISTING}"
  Delete "${UNINSTALLER}"
  RMDir "$INSTDIR"
SectionEnd
